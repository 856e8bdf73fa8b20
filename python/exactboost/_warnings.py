"""Warnings that point at the user's own line."""

import sys
import warnings
from types import FrameType


def warn(message: str) -> None:
    # The stack level is that of the first caller outside this package.
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and _is_ours(frame):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, UserWarning, stacklevel=level)


def _is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] == "exactboost"
