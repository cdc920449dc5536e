import numpy as np
import pytest

from howhard.data.scores import Dense


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a file, with its line ends as given."""

    def write(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def cells():
    """Turn `Responses` into {(model, item): score}, or (sum, attempts) where there are several."""

    def cells(responses):
        scores = responses.scores
        tries = np.ones(scores.correct.shape, int) if scores.attempts is None else scores.attempts
        if isinstance(scores, Dense):
            rows, columns = np.nonzero(tries)
            assert not scores.correct[tries == 0].any()
            found = zip(rows, columns, scores.correct[tries > 0], tries[tries > 0], strict=True)
        else:
            found = zip(scores.model, scores.item, scores.correct, tries, strict=True)
        return {
            (responses.models[row], responses.item_ids[column]): (
                float(score) if count == 1 else (float(score), int(count))
            )
            for row, column, score, count in found
        }

    return cells
