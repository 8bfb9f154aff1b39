"""The checkpoint of an unfinished training step: `checkpoints/<key>/` in the workspace, outside `steps/`."""

from dataclasses import dataclass

from storage.manifest import StepSpec
from storage.workspace import Workspace
from wsd_core.errors import GlossflowError

CHECKPOINT_FILE = "checkpoint.safetensors"


@dataclass(frozen=True)
class Checkpoint:
    workspace: Workspace
    spec: StepSpec

    @property
    def _directory(self) -> str:
        return f"checkpoints/{self.spec.key}"

    def read(self) -> bytes | None:
        try:
            return self.workspace.read_file(f"{self._directory}/{CHECKPOINT_FILE}")
        except FileNotFoundError:
            return None

    def write(self, content: bytes) -> None:
        try:
            self.workspace.write_file(f"{self._directory}/{CHECKPOINT_FILE}", content)
        except GlossflowError as error:
            # Otherwise an identical run has just published this model, and deleted the directory.
            if not isinstance(error.__cause__, FileNotFoundError):
                raise

    def delete_file(self) -> None:
        self.workspace.try_delete_file(f"{self._directory}/{CHECKPOINT_FILE}")
        self.workspace.delete_empty_directory(self._directory)
