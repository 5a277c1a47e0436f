"""Hash the files that `cadlib fetch mias` checks, from an unpacked copy of mini-MIAS.

Makes: cadlib/datasets/mias.sha256
"""

from pathlib import Path

from cadlib.datasets.fetch import MIAS_HASHES, fingerprint


def run(folder: Path) -> None:
    files = [*sorted(folder.glob("mdb???.pgm")), folder / "Info.txt"]
    lines = [f"{fingerprint(path)}  {path.name}\n" for path in files]
    MIAS_HASHES.write_text("".join(lines), newline="\n")
