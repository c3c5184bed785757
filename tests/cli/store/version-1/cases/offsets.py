from array import array
from pathlib import Path

Path("offsets.bin").write_bytes(array("f", [10, 20, 30, 40]))
