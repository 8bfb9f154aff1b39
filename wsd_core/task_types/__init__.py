"""What differs between the two tasks, context-gloss pairs and word-in-context, behind the protocol `TaskType`."""

from wsd_core.task_types.base import TaskType
from wsd_core.task_types.gloss import GlossTaskType
from wsd_core.task_types.wic import WicTaskType

GLOSS: TaskType = GlossTaskType()
WIC: TaskType = WicTaskType()
TASK_TYPES = {task_type.name: task_type for task_type in (GLOSS, WIC)}
