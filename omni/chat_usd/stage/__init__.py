"""Reading and editing a USD stage. Imports `pxr`, and nothing of models or hosts."""

from pxr import Usd as Usd  # USD 24.05 knows no file format until this is imported.
