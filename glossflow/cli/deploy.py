"""`glossflow deploy`."""

from glossflow.cli.options import RecipesArgument, WorkspaceOption
from glossflow.cli.terminal import print_sanitised
lazy from flows.operations.deployments import DeploymentPlan, deploy


def run_deploy_command(recipes: RecipesArgument = None, workspace: WorkspaceOption = None) -> None:
    """Register recipes and their schedules with a running Prefect server."""
    print_deployments(deploy(recipes or [], workspace=workspace))


def print_deployments(deployments: list[DeploymentPlan]) -> None:
    for deployment in deployments:
        print_sanitised(f"Deployed {deployment}")
