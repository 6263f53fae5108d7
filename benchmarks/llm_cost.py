"""What an hour of play costs: the tokens that a real server reports for the real logs, at a hosted model's price."""

import argparse
import logging
import tempfile
from pathlib import Path

from omnijarvis.transforms.llm.costs import KNOWN_PRICES, cost_of
from omnijarvis.transforms.llm.replies import Usage

from .measure import omnijarvis, report
from .real_logs import DATA, real_windows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other arguments go to `omnijarvis annotate`.")
    parser.add_argument("--data", type=Path, default=DATA, help="a folder with logs/ and recordings/")
    arguments, flags = parser.parse_known_args()
    logging.disable()
    with tempfile.TemporaryDirectory() as scratch:
        real_windows(Path(scratch), 8, arguments.data)
        workspace = Path(scratch, "workspace")
        hours = omnijarvis("status", "-w", workspace).result["hours"]
        first = omnijarvis("plan", "-w", workspace, *flags).result["llm_requests"]
        result = omnijarvis("annotate", "-w", workspace, *flags).result
    usage = Usage(round(result["input_tokens"] / hours), round(result["output_tokens"] / hours))
    report("minutes of play; requests, and repairs", f"{60 * hours:.1f}; {first}, {result['llm_requests'] - first}")
    report("texts", str(result["texts"]), str(result["faults"]))
    report(
        "an hour: requests, tokens in, tokens out",
        f"{result['llm_requests'] / hours:.0f}, {usage.input:,}, {usage.output:,}",
    )
    for model, price in KNOWN_PRICES.items():
        report(f"an hour at the price of {model}", f"${cost_of(usage, price):.4f}")


if __name__ == "__main__":
    main()
