"""Wrong answers, made by changing one thing at a time in a solution."""

import ast
from copy import copy

OPERATORS = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Div],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
}
CONFUSED = [
    "min max",
    "argmin argmax",
    "minimum maximum",
    "mean median sum",
    "std var",
    "any all",
    "floor ceil rint",
    "sin cos",
    "real imag",
    "log log2",
    "sort argsort",
    "zeros ones",
    "zeros_like ones_like",
    "convolve correlate",
    "binary_opening binary_closing binary_erosion",
]
FORGOTTEN = (
    "abs sqrt square exp log clip sort sorted unique cumsum rint round ceil floor radians "
    "maximum minimum astype binary_fill_holes binary_opening"
)
BORDERS = ("wrap", "constant", "reflect")
HAS_BORDERS = (
    "pad convolve correlate convolve1d correlate1d gaussian_filter uniform_filter median_filter "
    "maximum_filter minimum_filter sobel laplace"
)


def mutants(source):
    """(name, source) of each mutant of an answer cell. The name is the line as it then reads."""
    lines = source.encode().splitlines(keepends=True)  # the parser counts columns in bytes
    first, last = (i + 1 for i, line in enumerate(lines) if b" SOLUTION" in line)
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if not first < getattr(node, "lineno", 0) < last:
            continue
        before = b"".join(lines[: node.lineno - 1]).decode()
        start = lines[node.lineno - 1][: node.col_offset].decode()
        end = lines[node.end_lineno - 1][node.end_col_offset :].decode()
        after = b"".join(lines[node.end_lineno :]).decode()
        for changed in _changes(node):
            text = ast.unparse(changed)
            if isinstance(changed, ast.BinOp | ast.BoolOp | ast.Compare | ast.IfExp | ast.UnaryOp):
                text = f"({text})"
            elif isinstance(node, ast.Tuple) and any(isinstance(x, ast.Slice) for x in node.elts):
                text = ", ".join(map(ast.unparse, changed.elts))
            name = f"without {ast.unparse(node)}" if text == "pass" else start + text + end
            yield name.split("  #")[0].strip(), before + start + text + end + after


def _changes(node):
    match node:
        case ast.BinOp(left, op, right):
            yield from (_with(node, op=other()) for other in OPERATORS.get(type(op), []))
            yield from (left, right)
        case ast.BoolOp(op, values):
            yield from (_with(node, op=other()) for other in OPERATORS[type(op)])
            yield from values
        case ast.Compare(_, ops):
            for i, op in enumerate(ops):
                for other in OPERATORS.get(type(op), []):
                    yield _with(node, ops=[*ops[:i], other(), *ops[i + 1 :]])
        case ast.UnaryOp(_, operand):
            yield operand
        case ast.IfExp(_, body, orelse):
            yield from (body, orelse)
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value)):
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.Constant(float(value) | complex(value)):
            yield ast.Constant(value * 1.5 or 1.0)
        case ast.Tuple([a, b]) if ast.dump(a) != ast.dump(b):
            yield _with(node, elts=[b, a])
        case ast.Attribute(value, "T"):
            yield value
        case ast.Attribute(_, name):
            yield from (_with(node, attr=other) for other in _confused_with(name))
        case ast.Call():
            yield from _call_changes(node)
        case ast.AugAssign(_, op):
            yield from (_with(node, op=other()) for other in OPERATORS.get(type(op), []))
            yield ast.Pass()
        case ast.Assign() | ast.Expr(ast.Call()) | ast.Break() | ast.Continue():
            yield ast.Pass()


def _call_changes(call):
    name = getattr(call.func, "attr", getattr(call.func, "id", ""))
    owner = getattr(call.func, "value", None)
    is_method = owner is not None and ast.unparse(owner) not in ("np", "ndimage", "math")
    if name in FORGOTTEN.split():
        yield owner if is_method else call.args[0]
    if name in ("min", "max", "any", "all") and owner is None:
        yield _with(call, func=ast.Name(_confused_with(name)[0]))
    if name == "hypot" and len(call.args) == 2:
        yield ast.parse("abs({}) + abs({})".format(*map(ast.unparse, call.args))).body[0].value
    for keyword in call.keywords:
        yield _with(call, keywords=[other for other in call.keywords if other is not keyword])
    if name in HAS_BORDERS.split():
        others = [keyword for keyword in call.keywords if keyword.arg != "mode"]
        modes = [ast.literal_eval(x.value) for x in call.keywords if x.arg == "mode"]
        usual = modes or ["constant" if name == "pad" else "reflect"]
        for mode in (mode for mode in BORDERS if mode not in usual):
            yield _with(call, keywords=[*others, ast.keyword("mode", ast.Constant(mode))])


def _confused_with(name):
    groups = [group.split() for group in CONFUSED]
    return [other for group in groups if name in group for other in group if other != name]


def _with(node, **fields):
    changed = copy(node)
    vars(changed).update(fields)
    return changed
