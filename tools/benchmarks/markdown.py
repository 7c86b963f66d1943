"""Prints tables as docs/benchmarks.md holds them, each row as soon as it is known."""


def print_row(*cells: object) -> None:
    print("|", " | ".join("failed" if c is None else str(c) for c in cells), "|", flush=True)


def start_table(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    print_row(*columns)
    print_row("---", *["--:"] * (len(columns) - 1))


def print_goals(*goals: tuple[str, bool]) -> bool:
    """Each is a sentence, and whether it holds. Returns whether all do."""
    print()
    for sentence, is_met in goals:
        print(f"- {'Met' if is_met else '**Not met**'}: {sentence}.", flush=True)
    return all(is_met for _, is_met in goals)
