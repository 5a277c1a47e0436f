"""DICOM's grey-scale steps. Each is worked out once per possible stored value, then looked up."""

import warnings

import numpy as np
from pydicom import Dataset

from cadlib.io.dicom_tags import attribute, numbers

_FOR_PROCESSING = "1.2.840.10008.5.1.4.1.1.1.2.1"


def tissue_bright(stored: np.ndarray, header: Dataset) -> np.ndarray:
    """Unwindowed values in which denser tissue is higher, with any padding made black."""
    levels, index = _levels(stored, header)
    values = _modality(levels, header)
    if _is_raw(header):
        values = _attenuation(values, header)
    elif _is_inverted(header):
        values = values.max() + values.min() - values
    if np.array_equal(values, levels):
        pixels = stored
    elif np.array_equal(values, values.clip(0, 65535).round()):
        pixels = values.astype(np.uint16)[index]
    else:
        pixels = values.astype(np.float32)[index]
    padding = _padding(stored, header)
    if padding is not None and not padding.all():
        pixels = np.where(padding, pixels.min(where=~padding, initial=pixels.max()), pixels)
    return pixels


def displayed(stored: np.ndarray, header: Dataset) -> np.ndarray:
    """Brightness from 0 to 1, after the VOI step and then, for MONOCHROME1, one inversion."""
    levels, index = _levels(stored, header)
    shown = _voi(_modality(levels, header), header)
    if shown is None:
        pixels = tissue_bright(stored, header).astype(np.float32)
        return (pixels - pixels.min()) / (np.ptp(pixels) or 1)
    picture = (1 - shown if _is_inverted(header) else shown).astype(np.float32)[index]
    padding = _padding(stored, header)
    return picture if padding is None else np.where(padding, 0, picture)


def window(stored: np.ndarray, header: Dataset) -> tuple[float, float] | None:
    """The (black, white) values of `tissue_bright` whose straight ramp is nearest the VOI step."""
    values = _modality(_levels(stored, header)[0], header)
    shown = _voi(values, header)
    if shown is None:
        return None
    if header.get("VOILUTSequence"):
        ramp = values[(shown > 0.01) & (shown < 0.99)]
        ends = np.array([ramp.min(), ramp.max()]) if ramp.size > 1 else values[[0, -1]]
    else:
        centre, width = _centre_and_width(header)
        ends = centre + np.array([-width, width]) / 2
    if _is_inverted(header):
        ends = values.max() + values.min() - ends
    return float(ends.min()), float(ends.max())


def _levels(stored: np.ndarray, header: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Every value that a pixel could hold, and an index that turns them into the picture."""
    if stored.dtype.kind == "f" or stored.itemsize > 2:
        levels, index = np.unique(stored, return_inverse=True)
        return levels.astype(float), index.reshape(stored.shape)
    count = 2 ** min(header.BitsStored, 8 * stored.itemsize)
    levels = np.arange(count)
    if stored.dtype.kind == "i":
        levels[count // 2 :] -= count  # negative values then index from the end
    return levels, stored


def _modality(levels: np.ndarray, header: Dataset) -> np.ndarray:
    if header.get("ModalityLUTSequence"):
        return _looked_up(levels, header, "ModalityLUTSequence")
    slope = numbers(header, "RescaleSlope") or [1.0]
    intercept = numbers(header, "RescaleIntercept") or [0.0]
    return levels * slope[0] + intercept[0]


def _is_raw(header: Dataset) -> bool:
    intent = header.get("PresentationIntentType")
    return intent == "FOR PROCESSING" if intent else header.get("SOPClassUID") == _FOR_PROCESSING


def _is_inverted(header: Dataset) -> bool:
    """PresentationLUTShape INVERSE repeats MONOCHROME1. It is not a second inversion."""
    inverted = header.get("PhotometricInterpretation") == "MONOCHROME1"
    if header.get("PresentationLUTShape") == ("IDENTITY" if inverted else "INVERSE"):
        warnings.warn(
            "a DICOM file's PresentationLUTShape contradicts its PhotometricInterpretation; "
            "the latter is followed",
            stacklevel=1,
        )
    return inverted


def _attenuation(signal: np.ndarray, header: Dataset) -> np.ndarray:
    """Raw detector signal as minus the logarithm of the X-rays that came through."""
    logarithmic = header.get("PixelIntensityRelationship") == "LOG"
    usual_sign = -1 if logarithmic and not _is_inverted(header) else 1
    if (header.get("PixelIntensityRelationshipSign") or usual_sign) < 0:
        signal = signal.max() + signal.min() - signal
    if not logarithmic:
        signal = np.log(np.maximum(signal, signal[signal > 0].min()))
    return signal.max() - signal


def _padding(stored: np.ndarray, header: Dataset) -> np.ndarray | None:
    value = numbers(header, "PixelPaddingValue")
    if not value:
        return None
    # Through the pixels' own type, since a signed value is sometimes written as unsigned.
    ends = np.array(value + numbers(header, "PixelPaddingRangeLimit"), int).astype(stored.dtype)
    return (stored >= ends.min()) & (stored <= ends.max())


def _voi(values: np.ndarray, header: Dataset) -> np.ndarray | None:
    """The first VOI table or, failing that, the first window, from 0 to 1."""
    if _is_raw(header):
        return None
    if header.get("VOILUTSequence"):
        bits = header.VOILUTSequence[0].LUTDescriptor[2]
        return (_looked_up(values, header, "VOILUTSequence") / (2**bits - 1)).clip(0, 1)
    centre, width = _centre_and_width(header)
    if not width:
        return None
    if attribute(header, "VOILUTFunction") == "SIGMOID":
        return (1 + np.tanh(2 * (values - centre) / width)) / 2
    return ((values - centre) / width + 0.5).clip(0, 1)


def _looked_up(values: np.ndarray, header: Dataset, keyword: str) -> np.ndarray:
    """Values through a sequence's first table. Its real length counts, not the one it declares."""
    item = header[keyword].value[0]
    (entries, first, bits), table = item.LUTDescriptor, item.LUTData
    if isinstance(table, bytes):
        order = ">" if header.original_encoding[1] is False else "<"
        packed = bits <= 8 and len(table) <= entries + 1
        table = np.frombuffer(table, "u1" if packed else f"{order}u2")
    table = np.ravel(table)[: entries or None].astype(float)
    return table.take(values.round().astype(int) - first, mode="clip")


def _centre_and_width(header: Dataset) -> tuple[float, float]:
    """Of the ramp itself; a width of 0 when there is no usable window."""
    centres, widths = numbers(header, "WindowCenter"), numbers(header, "WindowWidth")
    if not centres or not widths or widths[0] <= 0:
        return 0, 0
    if attribute(header, "VOILUTFunction") in ("SIGMOID", "LINEAR_EXACT"):
        return centres[0], widths[0]
    return centres[0] - 0.5, max(widths[0] - 1, 1e-6)  # a LINEAR window of width 1 is a threshold
