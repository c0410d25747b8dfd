from annotator.models.answers import Answer, Proposal, QueueEntry, Turn
from annotator.models.corpus import Batch, Document, StoredParse, Unit
from annotator.models.people import Account, Assignment, Guess, Invitation, PasswordReset
from annotator.models.projects import ApiToken, Label, Member, Project, Role
from annotator.models.work import Job, ModelVersion, Worker

__all__ = [
    "Account",
    "Answer",
    "ApiToken",
    "Assignment",
    "Batch",
    "Document",
    "Guess",
    "Invitation",
    "Job",
    "Label",
    "Member",
    "ModelVersion",
    "PasswordReset",
    "Project",
    "Proposal",
    "QueueEntry",
    "Role",
    "StoredParse",
    "Turn",
    "Unit",
    "Worker",
]
