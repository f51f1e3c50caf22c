"""Prints tables, and how each figure stands to its target. Figures are {column: number}."""

import math
import statistics


def medians(runs):
    """None for a tool that never ran."""
    return {key: statistics.median(run[key] for run in runs) for key in runs[0]} if runs else None


def percentile(samples, rank):
    """By nearest rank, so that it is one of the samples."""
    return sorted(samples)[math.ceil(len(samples) * rank / 100) - 1]


def ratio(column, numerator, denominator):
    return numerator[column] / denominator[column] if numerator and denominator else None


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def table(title, lines):
    """`lines` is {label: figures, or None if it was not measured}."""
    columns = list(next(figures for figures in lines.values() if figures))
    print(f"\n{title}\n  {'':24}" + "".join(f"{column:>{len(column) + 4}}" for column in columns))
    for label, figures in lines.items():
        cells = (f"{number(figures[column]):>{len(column) + 4}}" for column in columns)
        print(f"  {label:24}" + ("".join(cells) if figures else "    not measured"))


def target(what, value, *, at_least=None, at_most=None):
    goal = f"at least {at_least}" if at_most is None else f"at most {at_most}"
    if value is None:
        print(f"  not measured  {what} ({goal})")
        return
    is_met = value >= at_least if at_most is None else value <= at_most
    print(f"  {'met' if is_met else 'MISSED':14}{what}: {number(value)} ({goal})")
