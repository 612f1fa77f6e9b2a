"""`linkcast train`"""

from typing import Annotated

from typer import Option

from linkcast import terminal
from linkcast.errors import InputError
from linkcast.terms import Device
from linkcast_service.cli.common import Home, open_store
from linkcast_service.cli.models import report_added


def train(
    models: terminal.Models = None,
    device: terminal.DeviceOption = Device.AUTO,
    seed: terminal.Seed = 0,
    assignments: terminal.Settings = None,
    embedding: terminal.Embedding = None,
    activate: Annotated[
        bool | None,
        Option("--activate/--no-activate", help="By default a new version answers, unless it is clearly worse."),
    ] = None,
    incremental: Annotated[bool, Option("--incremental", help="Continue the weight model on the new edges.")] = False,
    watch: Annotated[bool, Option("--watch", help="Keep running, and train again as the graph changes.")] = False,
    interval: Annotated[float, Option(min=0.1, metavar="SECONDS", help="How often --watch looks.")] = 60,
    keep: Annotated[int, Option(min=1, help="How many versions of each model --watch keeps.")] = 5,
    home: Home = None,
) -> None:
    """Train models on the stored graph, and activate those that are not clearly worse."""
    names, settings = models or [], terminal.model_settings(assignments, embedding)
    if watch and (incremental or activate is not None):
        raise InputError("--watch decides when to update and to activate: leave out --incremental and --[no-]activate.")
    if incremental and settings:
        raise InputError("--incremental keeps the active version's settings: leave out --set and --embedding.")

    from linkcast.learning.model import Run
    from linkcast_service import trainer

    with open_store(home) as store, terminal.progress_bar() as progress:
        run = Run(seed, device, progress)
        if watch:
            for event in trainer.watch(store, names, settings, run, interval=interval, keep=keep):
                terminal.say(event)
        elif incremental:
            for version in trainer.update(store, names, run, activate=activate):
                report_added(version, activate)
        else:
            for version in trainer.train(store, names, settings, run, activate=activate):
                report_added(version, activate)
