"""Whether a file is a picture that a browser can show."""

import warnings
from io import BytesIO

_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")


def is_image(data: bytes) -> bool:
    """It is decoded in full: a name or a header proves nothing."""
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(BytesIO(data), formats=_FORMATS) as image:
            image.load()
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError):
        return False
    return True
