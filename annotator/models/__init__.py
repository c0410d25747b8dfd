from annotator.models.answers import Answer, Proposal, QueueEntry, Turn
from annotator.models.corpus import Batch, Document, StoredParse, Unit
from annotator.models.projects import ApiToken, Label, Member, Project, Role
from annotator.models.work import Job, ModelVersion, Worker

__all__ = [
    "Answer",
    "ApiToken",
    "Batch",
    "Document",
    "Job",
    "Label",
    "Member",
    "ModelVersion",
    "Project",
    "Proposal",
    "QueueEntry",
    "Role",
    "StoredParse",
    "Turn",
    "Unit",
    "Worker",
]
