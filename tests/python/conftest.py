import os

# The tests use MLflow on local files, and it must not report them to its makers.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
