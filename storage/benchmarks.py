"""Download MCL-WiC, and locate its files in the download directory or at a location that the user gives."""

import logging
import os
from pathlib import Path, PurePosixPath

lazy import pooch
lazy from platformdirs import user_cache_path

from storage.credentials import hide_credentials, restore_credentials
from storage.files import get_filesystem, require_content, resolve_location
from wsd_core.errors import DownloadError, InputError
from wsd_core.sources import mcl_wic

MCL_WIC_URL = "https://raw.githubusercontent.com/SapienzaNLP/mcl-wic/30d05d85a9902081bec8ca2eb2ba552e7570b1e7"
MCL_WIC_FILES = {
    "SemEval-2021_MCL-WiC_all-datasets.zip": "595008e12a88c701850ddd0ca1e42d2a3385d51a6bac451f358f2d770b0ce6e0",
    mcl_wic.GOLD_ZIP: "e94a0acbf035610c86efa327dcf156159159e2c37627e78b64098a7242f11e62",
}


def _get_download_directory() -> Path:
    return Path(resolve_location(os.environ.get("GLOSSFLOW_DOWNLOADS") or user_cache_path("glossflow")), "mcl-wic")


def fetch_mcl_wic(url: str | None = None) -> Path:
    """Download the files that are missing or fail their checksum, and return their directory."""
    pooch.get_logger().setLevel(logging.WARNING)
    directory, base_url = _get_download_directory(), hide_credentials(url or MCL_WIC_URL).rstrip("/")
    if not base_url.startswith(("http://", "https://")):
        raise InputError(
            f"{base_url} is not an http or https URL. For a copy on this machine, set source.path instead."
        )
    for name, checksum in MCL_WIC_FILES.items():
        try:
            pooch.retrieve(restore_credentials(f"{base_url}/{name}"), f"sha256:{checksum}", name, directory)
        except OSError as error:
            raise DownloadError(f"Could not download {base_url}/{name} into {directory}: {error}") from error
        except ValueError as error:
            raise DownloadError(
                f"{base_url}/{name} does not have the published checksum, so it was not kept."
            ) from error
    return directory


def require_mcl_wic_directory() -> str:
    if not all((_get_download_directory() / name).is_file() for name in MCL_WIC_FILES):
        raise InputError(
            "MCL-WiC is not here yet. Run glossflow fetch mcl-wic, or name yours with --set source.path=..."
        )
    return str(_get_download_directory())


def list_mcl_wic_files(location: str, gold: str | None = None) -> list[str]:
    """Return MCL-WiC's files in the directory `location`, or else that file and its gold file or zip."""
    require_content(location)
    if not (data_files := _list_data_files(location)):
        raise InputError(
            f"{location} is a directory with neither a dataset nor MCL-WiC's files. Name the table inside it."
        )
    if gold:
        require_content(gold)
        return [*data_files, *(file for file in _list_data_files(gold) if not file.lower().endswith(".data"))]
    directory, _, name = location.rpartition("/")
    gold_sibling = (
        f"{directory}/{mcl_wic.GOLD_ZIP if name.lower().endswith('.zip') else PurePosixPath(name).stem + '.gold'}"
    )
    fs, path = get_filesystem(gold_sibling)
    return [*data_files, gold_sibling] if data_files == [location] != [gold_sibling] and fs.isfile(path) else data_files


def _list_data_files(location: str) -> list[str]:
    fs, path = get_filesystem(location)
    if not fs.isdir(path):
        return [location]
    paths = sorted(file for file in fs.find(path, maxdepth=5) if mcl_wic.is_benchmark_file(PurePosixPath(file).name))
    return [location.rstrip("/") + file.removeprefix(path.rstrip("/")) for file in paths]
