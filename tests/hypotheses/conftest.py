import zlib

import numpy as np
import pytest

from howhard.methods.explain.llm import merging


def bag_of_words(texts):
    vectors = np.zeros((len(texts), 256))
    for row, text in enumerate(texts):
        for word in text.casefold().split():
            vectors[row, zlib.crc32(word.encode()) % 256] += 1
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.fixture(autouse=True, scope="module")
def _no_download(request):
    """Drafts are merged without the default encoder, except in modules that use real models."""
    with pytest.MonkeyPatch.context() as patch:
        if not request.node.get_closest_marker("real_model"):
            patch.setattr(merging, "encode", bag_of_words)
        yield
