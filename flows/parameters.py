"""The types of the flows' parameters, with the descriptions that the Prefect UI shows in a run's form."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

WorkspaceLocation = Annotated[
    str, Field(description="Where results are stored: an absolute path, or a URL such as s3://lab/work.")
]
RecipeName = Annotated[str, Field(description="A bundled name, or the absolute path or URL of a recipe or lexicon.")]
Overrides = Annotated[Sequence[str], Field(description="Changed settings, each as section.key=value.")]
Refresh = Annotated[bool, Field(description="Recompute steps that are cached.")]
ModelLocation = Annotated[str, Field(description="A model's directory or stable name, as an absolute path or a URL.")]
DataLocation = Annotated[str, Field(description="A dataset's directory or stable name, or a benchmark's data file.")]
GoldLocation = Annotated[str | None, Field(description="The benchmark's gold file, if it is not beside the data file.")]
Device = Annotated[str, Field(description="auto, cpu or cuda.")]
