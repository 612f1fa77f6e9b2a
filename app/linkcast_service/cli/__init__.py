"""The `linkcast` command. Each file holds one command, and imports what that needs only when it runs."""

from typing import Annotated

import typer

from linkcast import terminal
from linkcast_service.cli import (
    categories,
    demo,
    evaluate,
    export,
    import_,
    init,
    models,
    purge,
    recommend,
    score,
    serve,
    similar,
    train,
    trending,
)

app = terminal.make_app()
app.command()(demo.demo)
app.command()(init.init)
app.command("import")(import_.import_)
app.command()(export.export)
app.command()(train.train)
app.command()(evaluate.evaluate)
app.command()(score.score)
app.command()(recommend.recommend)
app.command()(similar.similar)
app.command()(trending.trending)
app.command()(categories.categories)
app.command()(serve.serve)
app.command()(purge.purge)
app.add_typer(models.app, name="models")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"linkcast {version('linkcast')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Link prediction, link weights and recommendations over your graph. Start with `linkcast demo`."""


def main() -> None:
    terminal.run(app)
