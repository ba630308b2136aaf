"""qvalidate schema"""

import json

import click

from qvalidate.cli.options import Options, with_options
from qvalidate.suite.schema import suite_schema


@click.command()
@with_options("plugin", "config")
def command(options: Options) -> None:
    """Print the JSON Schema of a suite, for editors."""
    click.echo(json.dumps(suite_schema(), indent=1))
