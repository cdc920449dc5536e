"""HTTP connections, for model servers and for Wikipedia."""

import os
import re
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import certifi
import urllib3
from urllib3 import exceptions

from howhard.errors import InputError

_LOOPBACK = re.compile(r"localhost|::1|0\.0\.0\.0|127(\.\d+){3}")


def connection_pool(url: str, threads: int = 1) -> urllib3.PoolManager:
    """Connections by the user's proxy and certificates. Text for this machine takes no proxy.

    `requests` and `openai` take too much CPU a call to keep a fast server busy.
    """
    address, proxies = urlsplit(url), getproxies()
    certificates = os.environ.get("SSL_CERT_FILE") or os.environ.get("REQUESTS_CA_BUNDLE")
    settings: dict[str, Any] = {"maxsize": threads, "ca_certs": certificates or certifi.where()}
    proxy = proxies.get(address.scheme) or proxies.get("all")
    if not proxy or _LOOPBACK.fullmatch(address.hostname or "") or proxy_bypass(address.netloc):
        return urllib3.PoolManager(**settings)
    try:
        via = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
        login = urllib3.make_headers(proxy_basic_auth=via.auth and unquote(via.auth))
        return urllib3.ProxyManager(via._replace(auth=None).url, proxy_headers=login, **settings)
    except exceptions.LocationValueError:
        raise InputError(
            f"The proxy for {url} is not an http:// or https:// address. Set HTTPS_PROXY again."
        ) from None
