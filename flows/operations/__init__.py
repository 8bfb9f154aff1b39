"""Running flows: the Prefect server, deployments, workers, and the monitoring of run states."""

CPU, GPU = POOLS = ("cpu", "gpu")
DEPLOYMENT_TAG = "glossflow"
ON_DEMAND = "on-demand"
"""The name of the deployments that accept any recipe or model as a parameter."""
AWAITED_TAG = "command-line"
"""The tag of a deployed run for which a command waits."""
HEARTBEAT_LABEL = "glossflow.pulse"
"""The flow run label that holds the time of the latest heartbeat, in Unix seconds."""
