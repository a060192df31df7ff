"""An editable install puts this folder on the path, and this file loads the real package.

With the checkout itself on the path, `datasets`, `prompts` and `roles` could be imported, and
`transformers` would take the first for Hugging Face's. A wheel does not hold this file.
"""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

_spec = spec_from_file_location(__name__, Path(__file__).parents[2] / "debate" / "__init__.py")
sys.modules[__name__] = module_from_spec(_spec)
_spec.loader.exec_module(sys.modules[__name__])
