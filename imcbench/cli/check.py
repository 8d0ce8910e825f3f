"""Check that a method keeps the contract, and say how to fix it where it does not."""

from argparse import ArgumentParser, Namespace

from imcbench.cli.values import params_of


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("method", metavar="METHOD", help="a name, module:Class or file.py:Class")
    add("--preset", default="fast", metavar="fast|paper", help="its budget (default: fast)")
    add(
        "--param",
        action="append",
        metavar="NAME.KEY=VALUE",
        help="a parameter of the method, such as a smaller budget; may be repeated",
    )


def execute(args: Namespace) -> int:
    from imcbench.authors.checking import findings
    from imcbench.methods import find_method

    name, failed = find_method(args.method).name, False
    for finding in findings(args.method, args.preset, params_of([name], args.param)[name]):
        print(finding, flush=True)
        failed |= bool(finding.fault)
    print(f"\n{name} {'breaks' if failed else 'keeps'} the contract.")
    return int(failed)
