"""Public sets, from a folder that the user names or else downloaded once from their source."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pooch

from debate import resources
from debate.errors import InputError, RunError

HOST = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class Source:
    name: str
    repository: str
    commit: str
    folder: str = ""

    def held(self, data: Path, file: str) -> Path | None:
        """`data` holds the files, gzipped or not, or a folder of the set's name, or is a clone."""
        folders = ("", self.folder, self.name)
        places = (data / within / f"{file}{z}" for within in folders for z in ("", ".gz"))
        return next((path for path in places if path.is_file()), None)

    def read(self, data: Path | None, file: str, columns: Sequence[str]) -> pd.DataFrame:
        path = self.held(data, file) if data else self._download(file)
        if path is None:
            raise InputError(f"{data} has no {file}. Point --data to {self.name}, or drop it.")
        resources.check_size(path)
        remedy = "Use the file as published." if data else "Delete it to download it again."
        try:
            if file.endswith(".jsonl"):
                table = pd.read_json(path, lines=True, dtype=False, encoding="utf-8-sig")
            else:
                table = pd.read_csv(path, dtype=str, keep_default_na=False)
        except (ValueError, OSError, EOFError) as error:
            cause = " ".join(str(error).split())[:100]
            raise InputError(f"{path} cannot be read ({cause}). {remedy}") from None
        for column in columns:
            if column not in table or table[column].isna().any():
                raise InputError(f"{path} lacks the column {column!r} in some row. {remedy}")
        return table[list(columns)]

    def _download(self, file: str) -> Path:
        url = "/".join(filter(None, (HOST, self.repository, self.commit, self.folder, file)))
        folder = resources.cache_folder() / self.name / self.commit[:12]
        pooch.get_logger().setLevel("WARNING")
        try:
            return Path(pooch.retrieve(url, None, file, folder, progressbar=True))
        except OSError as error:
            raise RunError(
                f"Could not download {url} ({type(error).__name__}). Check the network and the "
                "free disk space, or put the files in a folder and pass --data."
            ) from error
