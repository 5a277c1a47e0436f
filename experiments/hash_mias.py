"""Write the hashes that `cadlib fetch mias` checks: python -m experiments.hash_mias MIAS_FOLDER"""

import sys
from pathlib import Path

from cadlib.datasets.fetch import MIAS_HASHES, fingerprint

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    files = [*sorted(folder.glob("mdb???.pgm")), folder / "Info.txt"]
    lines = [f"{fingerprint(path)}  {path.name}\n" for path in files]
    MIAS_HASHES.write_text("".join(lines), newline="\n")
