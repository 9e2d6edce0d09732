"""python -m spec.reader FILE: prints the broken rules to stderr, and an accepted model in the JSON form."""

import json
import sys
from pathlib import Path

from . import read
from .form import json_form


def main() -> int:
    if len(sys.argv) != 2:
        print(__doc__, file=sys.stderr)
        return 2
    try:
        model, findings = read(Path(sys.argv[1]).read_bytes())
    except OSError as error:
        print(error, file=sys.stderr)
        return 2
    print(findings.status, *findings.rules, file=sys.stderr)
    if model is None:
        return 1 if findings.status == "invalid" else 2
    print(json.dumps(json_form(model), indent=1))
    return 0


sys.exit(main())
