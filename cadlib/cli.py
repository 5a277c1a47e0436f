"""The `cadlib` command. Each subcommand imports what it needs, so that --help is instant."""

import argparse
import ast
import io
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cadlib import __doc__ as about
from cadlib import __version__

if TYPE_CHECKING:
    from cadlib.detection import Detection
    from cadlib.detector import Detector

SOME_IMAGES_FAILED, NOTHING_DONE, INTERRUPTED = 1, 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand, and return the exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack the letters of a file's name
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = _parser()
    args, unknown = parser.parse_known_args(argv)
    if unknown and args.run is not _lab:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    args.lab_args = unknown
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _complain(f"warning: {message}")
            return args.run(args)
    except (ValueError, OSError) as error:
        _complain(str(error))
        return NOTHING_DONE
    except KeyboardInterrupt:
        _complain("interrupted; run the same command again to resume")
        return INTERRUPTED


def _lab(args: argparse.Namespace) -> int:
    from cadlib.course import start_lab

    start_lab(args.folder, args.solutions, args.lab_args)
    return 0


def _detect(args: argparse.Namespace) -> int:
    from cadlib.datasets import find_films
    from cadlib.methods.marking import write_marks

    errors = []

    def on_error(error: str) -> None:
        errors.append(error)
        _complain(error)

    detectors = _detectors(args)
    cases = find_films(args.paths, args.pixel_size)
    figures = args.figures and (args.figures, _draw)
    options = {"every_candidate": args.all, "figures": figures, "jobs": args.jobs}
    out = write_marks(cases, detectors, args.out, on_error, **options)
    print(f"Wrote {out} (images: {len(cases)}, errors: {len(errors)}). Not for diagnosis.")
    return SOME_IMAGES_FAILED if errors else 0


def _draw(found: "Detection") -> bytes:
    from cadlib import viz

    picture = io.BytesIO()
    viz.case_view(found).savefig(picture, format="png")
    return picture.getvalue()


def _evaluate(args: argparse.Namespace) -> int:
    from cadlib.batch.candidates import BadImagesWarning
    from cadlib.datasets import load_dataset
    from cadlib.evaluation.storage import check_output_folder
    from cadlib.methods import evaluate

    if not (args.method or args.model):
        raise ValueError("give --method or --model")
    check_output_folder(args.out)
    if args.model and args.refit is None and not args.also_train_on:
        args.refit = False  # her own model is never refitted unasked
    with warnings.catch_warnings(action="ignore", category=BadImagesWarning):  # all listed below
        report = evaluate(
            load_dataset(args.dataset, pixel_size_mm=args.pixel_size),
            _detectors(args)[0],
            pathology=args.pathology,
            refit=args.refit,
            one_image_per_woman=args.one_image_per_woman,
            shared_keys=args.shared_keys,
            also_train_on=args.also_train_on,
            other_views=args.other_views,
            any_overlap=args.any_overlap,
            folds=args.folds,
            seed=args.seed,
            jobs=args.jobs,
        )
    for error in report.about["errors"]:
        _complain(error)
    print(repr(report), flush=True)  # first, so that a full disk does not hide the figures
    print(f"Wrote {report.save(args.out)}")
    return SOME_IMAGES_FAILED if report.about["errors"] else 0


def _fetch(args: argparse.Namespace) -> int:
    from cadlib.datasets.fetch import fetch_mias

    fetch_mias(args.archive)
    return 0


def _detectors(args: argparse.Namespace) -> "list[Detector]":
    from cadlib.methods import get_detectors, load_model

    chosen = load_model(args.model) if args.model else args.method
    if args.model and args.method not in (None, chosen.method):
        raise ValueError(f"{args.model} holds a {chosen.method} model, not {args.method}")
    return get_detectors(chosen, **{"kind": args.kind, **dict(args.set)})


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
    except (ValueError, SyntaxError):
        return name, value


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="cadlib", description=about)
    parser.add_argument("--version", action="version", version=f"cadlib {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Any, text: str) -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=text, description=text, allow_abbrev=False)
        subparser.set_defaults(run=run)
        return subparser

    lab = command("lab", _lab, "open the course; further --name=value options go to JupyterLab")
    lab.add_argument("folder", nargs="?", metavar="DIR", help="your copy (default: cadlib-course)")
    lab.add_argument("--solutions", action="store_true", help="with the exercises solved")

    detect = command("detect", _detect, "mark films; with no --method, both mass and calc run")
    add = detect.add_argument
    add("paths", nargs="+", type=Path, metavar="FILE_OR_FOLDER")
    add("--out", type=Path, required=True, metavar="marks.csv", help="the table to write")
    _add_detector_options(detect)
    add("--all", action="store_true", help="write every scored candidate, not only the marks")
    add("--figures", type=Path, metavar="DIR", help="also save a picture of each film's marks")

    evaluate = command("evaluate", _evaluate, "score a detector on a data set")
    add = evaluate.add_argument
    add("dataset", metavar="DATASET", help="a folder, archive or case table; or mias, once fetched")
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for the report")
    _add_detector_options(evaluate)
    add("--pathology", type=str.lower, choices=["malignant", "benign"], help="the only targets")
    add("--refit", action=argparse.BooleanOptionalAction,
        help="cross-validate, or score the model as it stands (default: cross-validate only if it "
        "has seen most of these women)")  # fmt: skip
    add("--one-image-per-woman", action="store_true",
        help="each image with no patient key is of a different woman")  # fmt: skip
    add("--shared-keys", type=str.lower, choices=["auto", "same", "different"], default="auto",
        help="whether a key in the model's training data names the same woman here")  # fmt: skip
    add("--also-train-on", metavar="DATASET", help="more training films; test women are dropped")
    add("--other-views", action="store_true", help="let the detector see a woman's other films")
    add("--any-overlap", action="store_true", help="count any overlap with a lesion as a hit")
    add("--folds", type=int, default=10, metavar="N", help="default: 10")
    add("--seed", type=int, default=0, metavar="N", help="for the folds and intervals (default: 0)")

    fetch = command("fetch", _fetch, "download a database into your cache")
    fetch.add_argument("database", type=str.lower, choices=["mias"])
    fetch.add_argument("--from", dest="archive", type=Path, help="use this local copy")
    return parser


def _add_detector_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--method", type=str.lower, choices=["gcd", "bayes", "mass", "calc"])
    add("--kind", type=str.lower, choices=["mass", "calcification"], help="for gcd (default: mass)")
    add("--model", type=Path, metavar="FILE", help="a saved model, used as it stands")
    add("--set", type=_setting, action="append", default=[], metavar="NAME=VALUE",
        help="change a parameter of the detector; may be repeated")  # fmt: skip
    add("--pixel-size", type=float, metavar="MM", help="the films' pixel size in millimetres")
    add("--jobs", type=int, metavar="N", help="processes to use (default: all cores)")
