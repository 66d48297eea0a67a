"""The four commands, and the exit status of each outcome. Each imports its machinery only when it runs."""

import json
from functools import partial
from typing import Any

import click

import freewidth
from freewidth.cli.options import TopicCommand, TopicOption, given, parameters_for
from freewidth.cli.progress import progress_bar
from freewidth.cli.streams import inert, say, tell
from freewidth.errors import InputError
from freewidth.options import RUN

DID_NOT_PASS = 1
BAD_INPUT = 2
INTERRUPTED = 130


class _Commands(click.Group):
    command_class = TopicCommand

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            raise click.UsageError(inert(error.format_message()), error.ctx) from None
        except InputError as error:
            tell(f"Error: {error.with_flags or error}")
            ctx.exit(BAD_INPUT)
        except MemoryError:
            tell("Error: This machine ran out of memory. Give fewer rows or columns, or a smaller k.")
            ctx.exit(BAD_INPUT)
        except KeyboardInterrupt:
            tell("Interrupted.")
            ctx.exit(INTERRUPTED)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(freewidth.__version__, prog_name="freewidth")
def main() -> None:
    """Prove how much of a group quota is free in diverse selection, and what the rest costs.

    \b
    For example:
      freewidth measure penguins.csv -k 10 --group species -o report.html
      freewidth select penguins.csv -k 10 --group species --seats free -o rows.csv
    """


@main.command(
    short_help="Find how many seats of a quota are free, and what the rest cost.",
    params=parameters_for("measure", "Write .json, .csv, .html, .png or .svg; repeatable."),
)
def measure(file: str, outputs: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Find what each level of a group quota costs, and how many seats are free (M*).

    FILE is a table (CSV, TSV, whitespace-separated, xlsx, Parquet, JSON Lines, or - for standard input)
    or a .npy array. Name a column as in the header, or by its position from 1.
    """
    from freewidth.cli import delivery
    from freewidth.report.outputs import EXTENSIONS

    delivery.check_outputs(outputs, EXTENSIONS, file, options)
    noun = "pools done" if options["by"] else "done" if options["resample"] else "levels proven"
    result = delivery.solve(partial(freewidth.measure, file, **given(options)), noun)
    delivery.deliver(result, as_json, outputs, result.save)


@main.command(
    short_help="Choose the rows under one quota, or under none.",
    params=parameters_for(
        "select",
        "Write the rows (.csv, .tsv, .xlsx, .parquet) or the result (.json, .html, .png, .svg); repeatable.",
        TopicOption(
            ["--decisions"],
            topic=RUN,
            metavar="FILE",
            help="Write a line for every row: chosen or not, why, and who is next (.csv, .xlsx, .parquet).",
        ),
    ),
)
def select(file: str, outputs: tuple[str, ...], decisions: str | None, as_json: bool, **options: Any) -> None:
    """Choose the best k rows under one quota, and find what that quota cost.

    FILE is as for measure. Without --group this is plain diverse selection.
    """
    from freewidth.cli import delivery

    delivery.check_outputs(outputs, delivery.SELECT_EXTENSIONS, file, options)
    if decisions is not None:
        delivery.check_decisions(decisions, outputs, file, options)
        outputs += (decisions,)
    job = partial(freewidth.select, file, decisions=decisions is not None, **given(options))
    chosen = delivery.solve(job, "levels proven")
    write = partial(delivery.write_selection, chosen, file, given(options), decisions)
    delivery.deliver(chosen, as_json, outputs, write)


@main.command(short_help="Recheck a saved result by another route.")
@click.argument("result")
@click.argument("file")
@click.option("--labels", metavar="TABLE", help="The labels table, if it has moved.")
@click.option("--quota", metavar="FILE", help="A quota file that the result is to have followed.")
@click.option("--time-limit", metavar="S", type=float, help="Seconds for rechecking optimality (default 60).")
@click.option("--json", "as_json", is_flag=True, help="Print the checks as JSON, and nothing else.")
def verify(result: str, file: str, as_json: bool, **options: Any) -> None:
    """Recheck the saved RESULT (.json) against its data FILE, with code that shares nothing with the search.

    Each check is passed, failed or not run. The exit status is 1 if one failed.
    """
    with progress_bar(""):
        verification = freewidth.verify(result, file, **given(options))
    say(json.dumps(verification.to_dict(), indent=1) if as_json else inert(str(verification)))
    if verification.failed:
        raise SystemExit(DID_NOT_PASS)


@main.command(short_help="Rerun the published study.")
@click.option("--out", metavar="DIR", required=True, help="The folder for the results, report and figures.")
@click.option("--corpora", metavar="DIR", help="A folder with the three UCI files. Default: download them.")
@click.option("--full", is_flag=True, help="Also cross-check with the integer program.")
@click.option("--extended", is_flag=True, help="Also measure larger pools and larger k.")
@click.option("--workers", metavar="N", type=int, help="Processes to use. Default: all cores, up to 8.")
def reproduce(**options: Any) -> None:
    """Rerun the published study, and set each of its figures beside ours.

    The exit status is 1 if a figure differs or could not be run.
    """
    from freewidth.report.backend import load_matplotlib

    load_matplotlib()
    from freewidth.study import run

    with progress_bar("cases") as advance:
        reproduction = run.reproduce(**options, progress=advance)
    say(inert(reproduction.text))
    tell(f"Wrote {len(reproduction.files)} files to {options['out']}")
    if not reproduction.passed:
        raise SystemExit(DID_NOT_PASS)
