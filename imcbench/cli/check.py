"""Check that a method keeps the contract, and say how to fix it where it does not."""

from argparse import ArgumentParser, Namespace

from imcbench.cli import flags
from imcbench.cli.values import params_of


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("method", metavar="METHOD", help="a name, module:Class or file.py:Class")
    flags.add(parser, ["preset", "params"])
    parser.set_defaults(preset="fast")


def execute(args: Namespace) -> int:
    from imcbench.methods.authors.checking import findings
    from imcbench.methods.finding import find_method

    name, failed = find_method(args.method).name, False
    for finding in findings(args.method, args.preset, params_of([name], args.param)[name]):
        print(finding, flush=True)
        failed |= bool(finding.fault)
    print(f"\n{name} {'breaks' if failed else 'keeps'} the contract.")
    return int(failed)
