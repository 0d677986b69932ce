"""A pytest plugin that writes the place of every function that runs to the file $TRACE_OUTPUT."""

import json
import os
import sys
import threading
from pathlib import Path
from types import CodeType, FrameType

_executed: dict[int, CodeType] = {}


def _record(frame: FrameType, event: str, argument: object) -> None:
    _executed[id(frame.f_code)] = frame.f_code


def pytest_unconfigure() -> None:
    sys.settrace(None)
    places = [(code.co_filename, code.co_firstlineno, code.co_name) for code in list(_executed.values())]
    Path(os.environ["TRACE_OUTPUT"]).write_text(json.dumps(places))


sys.settrace(_record)
threading.settrace(_record)
