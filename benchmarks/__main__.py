"""Time glossflow's features against their baselines, and print a Markdown table.

Each measurement is of a new process with an empty workspace, including imports. The benchmark starts a private Prefect
server and workers on loopback.
"""

import argparse
import signal
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import alignment
from benchmarks.features import FEATURES, MULTI_INTERFACE_FEATURES, OPTIONAL_FEATURES
from benchmarks.inputs import InputFactory, MissingInputError, get_public_data_path
from benchmarks.processes import ProcessRunner
lazy from benchmarks import training

INTERFACES = ("command", "python", "deployed", "rerun", "temporary")
SIZES = ("small", "large")
_MIN_BASELINE_TIMEOUT_SECONDS = 20


def parse_arguments(arguments):
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add_argument = parser.add_argument
    add_argument(
        "features", nargs="*", help=f"any of: {', '.join(FEATURES)}. By default, all but {', '.join(OPTIONAL_FEATURES)}"
    )
    add_argument(
        "--interface",
        nargs="+",
        choices=INTERFACES,
        help="rerun is the command again, from its cache; temporary is the command with no server. By default the "
        f"command, and also python and deployed for the small input of {', '.join(MULTI_INTERFACE_FEATURES)}",
    )
    add_argument("--size", nargs="+", choices=SIZES, default=SIZES)
    add_argument("--repeat", type=int, default=1, help="report the median of this many runs")
    add_argument(
        "--baseline-timeout-factor",
        type=float,
        default=5,
        help="a baseline's timeout, as a multiple of glossflow's time; 0 disables it",
    )
    add_argument("--no-baseline", action="store_true")
    add_argument("--memory", type=float, default=3, help="the memory limit of a glossflow run, in GB")
    add_argument("--alignment-accuracy", action="store_true", help="only evaluate each alignment method on gold spans")
    add_argument(
        "--training-race",
        nargs=2,
        metavar=("DATASET", "STEPS"),
        help="only measure the time to reach a Trainer's best score",
    )
    options = parser.parse_args(arguments)
    if unknown := [name for name in options.features if name not in FEATURES]:
        parser.error(f"unknown feature {unknown[0]!r}. Choose from: {', '.join(FEATURES)}")
    if options.repeat < 1:
        parser.error(f"--repeat must be at least 1; got {options.repeat}")
    return options


def measure_job(name, size, job, runner, options):
    """Run `job` through each interface. Yield each table row's cells, and whether its runs succeeded."""
    default_interfaces = INTERFACES[:3] if name in MULTI_INTERFACE_FEATURES and size == "small" else INTERFACES[:1]
    interfaces = [
        interface
        for interface in options.interface or default_interfaces
        if job.is_flow or interface not in ("deployed", "temporary")
    ]
    measurements = {
        interface: runner.measure_median(job, interface, options.repeat, memory_limit=options.memory * 1e9)
        for interface in interfaces
    }
    baseline = None
    if measurements and job.baseline and not options.no_baseline:
        slowest_seconds = max(measurement.seconds for measurement in measurements.values())
        factor = options.baseline_timeout_factor
        timeout = factor and max(_MIN_BASELINE_TIMEOUT_SECONDS, factor * slowest_seconds)
        baseline = runner.measure_median(job, "baseline", options.repeat, timeout=timeout)
    for interface, measurement in measurements.items():
        columns = (
            f"`{name}`",
            job.description,
            interface,
            *measurement.format_cells(),
            *(baseline.format_cells() if baseline else ("", "")),
        )
        yield (
            (*columns, measurement.format_speedup(baseline)),
            measurement.status == "done" and not (baseline and baseline.status == "failed"),
        )


def time_features(options):
    """Print the table for `options.features`, and return whether every run succeeded."""
    print("| Feature | Input | Interface | Time | Peak memory | Baseline | Its memory | Times as fast |")
    print("|---" * 8 + "|")
    all_succeeded = True
    with TemporaryDirectory(prefix="glossflow-benchmark-") as directory, ExitStack() as services:
        runner = ProcessRunner(Path(directory), services)
        inputs = InputFactory(Path(directory, "inputs"), runner, services)
        for name in options.features or [name for name in FEATURES if name not in OPTIONAL_FEATURES]:
            for size in options.size:
                try:
                    job = FEATURES[name](inputs, size == "large")
                except MissingInputError as error:
                    print(f"| `{name}` | {size}: not run, since {error} |" + " |" * 6, flush=True)
                    continue
                for columns, succeeded in measure_job(name, size, job, runner, options):
                    print(f"| {' | '.join(columns)} |", flush=True)
                    all_succeeded &= succeeded
    return all_succeeded


def main(arguments=None):
    options = parse_arguments(arguments)
    if options.alignment_accuracy:
        try:
            alignment.print_accuracy(Path(get_public_data_path("mcl-wic")).parent)
        except MissingInputError as error:
            sys.exit(f"{error}.")
    elif options.training_race:
        training.compare_time_to_score(options.training_race[0], int(options.training_race[1]))
    elif not time_features(options):
        sys.exit(1)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda signal_number, _: sys.exit(128 + signal_number))  # Stops the server.
    main()
