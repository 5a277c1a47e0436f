"""The `cadlib` command. Modules are imported only when they are used, so that --help is instant."""

import argparse
import ast
import io
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cadlib

SOME_IMAGES_FAILED, NOTHING_DONE, INTERRUPTED = 1, 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand, and return the exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack the letters of a file's name
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = _parser()
    args, unknown = parser.parse_known_args(argv)
    options = vars(args)
    run = options.pop("run")
    if unknown and run is not _lab:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _complain(f"warning: {message}")
            return run(*unknown, **options)
    except (ValueError, OSError) as error:
        _complain(str(error))
        return NOTHING_DONE
    except KeyboardInterrupt:
        _complain("interrupted; run the same command again to resume")
        return INTERRUPTED


# Each subcommand takes its options by name, and passes on those that it has no use for itself.


def _lab(*lab_args: str, folder: str | None, solutions: bool, **address: str | None) -> int:
    given = [f"--{name}={value}" for name, value in address.items() if value]
    cadlib.course.start_lab(folder, solutions, [*given, *lab_args])
    return 0


def _detect(paths: list[Path], out: Path, figures: Path | None, **options: Any) -> int:
    from cadlib.methods.marking import write_marks

    errors = []

    def on_error(error: str) -> None:
        errors.append(error)
        _complain(error)

    method, params = _chosen(options)
    detector = cadlib.get_detector(method, **{"kind": options.pop("kind")} | params)
    cases = cadlib.datasets.find_films(paths, options.pop("pixel_size"))
    drawing = (figures, _draw) if figures else None
    out = write_marks(cases, detector, out, on_error, figures=drawing, **options)
    print(f"Wrote {out} (images: {len(cases)}, errors: {len(errors)}). Not for diagnosis.")
    return SOME_IMAGES_FAILED if errors else 0


def _draw(found: cadlib.Detection) -> bytes:
    picture = io.BytesIO()
    cadlib.viz.case_view(found).savefig(picture, format="png")
    return picture.getvalue()


def _evaluate(dataset: str, out: Path, fpi: list, figure: list, **options: Any) -> int:
    from cadlib.evaluation.figures import describe, fpis_of
    from cadlib.evaluation.storage import check_output_folder

    if not (options["method"] or options["model"] or options["marks"]):
        raise ValueError("give --method, --model or --marks")
    check_output_folder(out)
    for wanted in (*fpi, *figure):
        fpis_of(wanted)  # a misspelt one is refused now, and not after the work
    if options["model"] and options["refit"] is None and not options["also_train_on"]:
        options["refit"] = False  # her own model is never refitted unasked
    # With no folds of her own, a split is one of the data set's official ones.
    official = options.pop("split") if isinstance(options["folds"], int) else None
    cases = cadlib.load_dataset(dataset, options.pop("pixel_size"), official)
    method, params = _chosen(options)
    report = cadlib.evaluate(cases, method, **options | params)
    print(repr(report), flush=True)  # first, so that a full disk does not hide the figures
    if fpi or figure:
        print("\nAlso:", *describe(report.figures(fpi, figure)), sep="\n")
    return _finish(report.save(out), report.about["errors"])


def _compare(first: str, others: list[str], fpi: list, figure: list, format: str) -> int:
    from cadlib.evaluation import Report, compare, format_table
    from cadlib.evaluation.report import ALL_FIGURES, PRINTED_FPIS

    reports = {"": Report.load(first)} | {folder: Report.load(folder) for folder in others}
    wanted = (fpi, figure) if fpi or figure else (PRINTED_FPIS, ALL_FIGURES)
    table = compare(reports, None, *wanted)
    print(format_table(table.rename(columns={"a": first, "b": "other"}), format))
    return 0


def _export(dataset: str, split: str | None, **options: Any) -> int:
    cases = cadlib.load_dataset(dataset, options.pop("source_pixel_size"), split)
    key = cadlib.export(cases, **options)
    unlocated = len(cases) - len(key) - len(key.attrs["errors"])
    print(f"images: {len(key)}; left out for a lesion with no location: {unlocated}")
    return _finish(options["out"], key.attrs["errors"])


def _finish(out: Path, errors: list[str]) -> int:
    for error in errors:
        _complain(error)
    print(f"Wrote {out}")
    return SOME_IMAGES_FAILED if errors else 0


def _fetch(database: str, archive: Path | None) -> int:
    from cadlib.datasets.fetch import fetch_mias

    fetch_mias(archive)
    return 0


def _chosen(options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Take --method, --model and --set out of the options, as a detector and its parameters."""
    method, model, params = options.pop("method"), options.pop("model"), dict(options.pop("set"))
    chosen = cadlib.load_model(model) if model else method
    if model and method not in (None, chosen.method):
        raise ValueError(f"{model} holds a {chosen.method} model, not {method}")
    return chosen, params


def _complain(message: str) -> None:
    print(f"cadlib: {message}", file=sys.stderr)


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write it as NAME=VALUE, not {text!r}")
    # Without this, "false" would arrive as text, which Python takes to be true.
    spelling = value.capitalize() if value.lower() in ("true", "false", "none") else value
    try:
        return name, ast.literal_eval(spelling)
    except ValueError, SyntaxError:
        return name, value


def _count_or_path(text: str) -> int | Path:
    return int(text) if text.lstrip("-").isdecimal() else Path(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="cadlib", description=cadlib.__doc__)
    parser.add_argument("--version", action="version", version=f"cadlib {cadlib.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Any, text: str) -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=text, description=text, allow_abbrev=False)
        subparser.set_defaults(run=run)
        return subparser

    lab = command("lab", _lab, "open the course; further --name=value options go to JupyterLab")
    lab.add_argument("folder", nargs="?", metavar="DIR", help="your copy (default: cadlib-course)")
    lab.add_argument("--solutions", action="store_true", help="with the exercises solved")
    lab.add_argument("--ip", help="the address on which JupyterLab listens")
    lab.add_argument("--port", help="the port on which JupyterLab listens")

    detect = command("detect", _detect, "mark images; the default --method is combined")
    add = detect.add_argument
    add("paths", nargs="+", type=Path, metavar="FILE_OR_FOLDER")
    add("--out", type=Path, required=True, metavar="marks.csv", help="the table to write")
    _add_detector_options(detect)
    add("--all", dest="every_candidate", action="store_true", help="write unmarked candidates too")
    add("--figures", type=Path, metavar="DIR", help="also save a picture of each image's marks")

    evaluate = command("evaluate", _evaluate, "score a detector, or its predictions, on a data set")
    add = evaluate.add_argument
    _add_study_options(evaluate)
    add("--marks", type=Path, metavar="FILE", help="a table, COCO results, or a YOLO folder")
    _add_detector_options(evaluate)
    _add_figure_options(evaluate)
    add("--hit-rule", type=str.lower, default="near", metavar="RULE",
        help="near (default), centre, overlap, or iou:0.5 with any threshold")  # fmt: skip
    add("--any-overlap", action="store_true", help="the same as --hit-rule overlap")
    add("--benign-as-normal", action="store_true", help="marks on benign lesions are false")
    add("--folds", type=_count_or_path, default=10, metavar="N|FILE",
        help="how many folds by woman (default: 10), or a table of your own")  # fmt: skip
    add("--refit", action=argparse.BooleanOptionalAction,
        help="cross-validate, or score the model as it stands (default: cross-validate only if it "
        "has seen most of these women)")  # fmt: skip
    add("--shared-keys", type=str.lower, choices=["auto", "same", "different"], default="auto",
        help="whether a key in the model's training data names the same woman here")  # fmt: skip
    add("--also-train-on", metavar="DATASET", help="more training images; test women are dropped")
    add("--other-views", action="store_true", help="let the detector see a woman's other images")

    compare = command("compare", _compare, "test the first report against each of the others")
    add = compare.add_argument
    add("first", metavar="A", help="a folder from cadlib evaluate")
    add("others", nargs="+", metavar="B", help="more such folders")
    _add_figure_options(compare)
    add("--format", type=str.lower, choices=["text", "markdown", "latex"], default="text")

    export = command("export", _export, "write a data set as COCO or YOLO, with folds by woman")
    add = export.add_argument
    _add_study_options(export)
    add("--format", type=str.lower, choices=["coco", "yolo"], default="coco")
    add("--pixel-size", dest="pixel_size_mm", type=float, default=0.2, metavar="MM",
        help="of the copies (default: 0.2)")  # fmt: skip
    add("--source-pixel-size", type=float, metavar="MM", help="of the data set's own images")
    add("--folds", type=int, default=5, metavar="N", help="default: 5")
    add("--jobs", type=int, metavar="N", help="processes to use (default: all cores)")

    fetch = command("fetch", _fetch, "download a database into your cache")
    fetch.add_argument("database", type=str.lower, choices=["mias"])
    fetch.add_argument("--from", dest="archive", type=Path, help="use this local copy")
    return parser


def _add_detector_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--method", type=str.lower, choices=["gcd", "bayes", "mass", "calc", "cnn", "combined"])
    add("--kind", type=str.lower, choices=["mass", "calcification", "any"],
        help="the kind of lesion to find (default: that of the detector)")  # fmt: skip
    add("--model", type=Path, metavar="FILE", help="a saved model, used as it stands")
    add("--set", type=_setting, action="append", default=[], metavar="NAME=VALUE",
        help="change a parameter of the detector; may be repeated")  # fmt: skip
    add("--pixel-size", type=float, metavar="MM", help="the images' pixel size in millimetres")
    add("--jobs", type=int, metavar="N", help="processes to use (default: all cores)")


def _add_study_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("dataset", metavar="DATASET", help="a folder, archive or case table; or mias, once fetched")
    add("--out", type=Path, required=True, metavar="DIR", help="the folder to write")
    add("--pathology", type=str.lower, choices=["malignant", "benign"], help="the only targets")
    add("--split", type=str.lower, metavar="NAME", help="use only this split, such as test")
    add("--one-image-per-woman", action="store_true",
        help="each image with no patient key is of a different woman")  # fmt: skip
    add("--seed", type=int, default=0, metavar="N", help="for the folds and intervals (default: 0)")


def _add_figure_options(parser: argparse.ArgumentParser) -> None:
    many: dict[str, Any] = {"action": "extend", "nargs": "+", "default": []}
    parser.add_argument("--fpi", type=float, **many, help="give the sensitivity at these FPIs")
    parser.add_argument("--figure", type=str.lower, **many,
        help="give cpm, cpm:0.25,0.5,1, ap, auc_image, auc_breast or auc_woman")  # fmt: skip
