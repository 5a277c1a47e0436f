"""The third of the DDSM women who were held out before the mass detector was designed."""

from hashlib import sha256

from cadlib.evaluation import Report


def is_held_out(patient: str) -> bool:
    """Decided by the DDSM case id alone, such as "B_3085", so DDSM and CBIS agree."""
    return int(sha256(patient.encode()).hexdigest(), 16) % 3 == 0


def cohort_parts(report: Report, ddsm: bool = True) -> dict[str, Report]:
    """The parts of a report that could betray a flattering whole."""
    women, parts = report.films["patient"], {}
    if ddsm:
        parts["development women"] = ~women.map(is_held_out)
        parts["held-out women"] = women.map(is_held_out)
        parts["B_ cases"] = women.str.startswith("B_")
    parts["images with a mass"] = report.lesions["image"]
    return {name: report.select(keep) for name, keep in parts.items()}
