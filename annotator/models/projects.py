"""Projects, their label schemes and their people."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils.functional import cached_property
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotator.prepared import prepared
from annotator.presets import ACTIONS
from mlcore.actions.notation import builtin_source
from mlcore.corpus import Scheme

HIDE_AFTER = 100  # training answers
INTERNAL = "."  # starts the slug of a project that nobody sees: a trash bin, or one being restored or erased


class Role(models.TextChoices):
    """Each may do all that the ones before it may."""

    ANNOTATOR = "annotator", _("Annotator")
    RESEARCHER = "researcher", _("Researcher")
    MANAGER = "manager", _("Manager")


class Project(models.Model):
    class UnitKind(models.TextChoices):
        CLAUSE = "clause", _("Clause")
        SENTENCE = "sentence", _("Sentence")
        TEXT = "text", _("Whole text")

    slug = models.SlugField(unique=True, allow_unicode=True, max_length=80)
    name = models.CharField(max_length=200)
    preset = models.CharField(max_length=20, blank=True)
    unit = models.CharField(max_length=10, choices=UnitKind)
    multi = models.BooleanField()
    guidelines = models.TextField(blank=True)  # Markdown
    overlap = models.FloatField(default=0)  # share of units that go to several annotators
    overlap_test = models.BooleanField(default=False)  # the whole test set does too
    overlap_size = models.SmallIntegerField(default=2)  # to how many
    driver = models.CharField(max_length=20, default="quick")  # the kind of model behind the queue
    strategy = models.CharField(max_length=30, blank=True)  # how the queue chooses; empty for the default
    hunt = models.ForeignKey("Label", models.SET_NULL, null=True, related_name="+")  # a rare label to seek instead
    unaided_share = models.FloatField(default=0.05)  # of ordinary units, labelled with the suggestion hidden
    model_settings = models.JSONField(default=dict)  # by kind of model
    templates = models.TextField(null=True)  # noqa: DJ001 - null while it follows the preset's set
    version = models.ForeignKey("ModelVersion", models.SET_NULL, null=True, related_name="+")  # now suggesting
    revision = models.IntegerField(default=0)  # grows whenever documents, units or parses change
    created = models.DateTimeField(auto_now_add=True)
    deleted = models.DateTimeField(null=True)  # in the trash since

    def __str__(self) -> str:
        return self.slug

    def get_absolute_url(self) -> str:
        return reverse("project", args=[self.slug])

    @cached_property
    def all_labels(self) -> list["Label"]:
        """Retired ones too, for old answers refer to them."""
        return _labels_of(self.pk)

    @cached_property
    def labels(self) -> list["Label"]:
        return [label for label in self.all_labels if not label.retired]

    @cached_property
    def codes(self) -> dict[int, str]:
        """The code that each stored label id stands for now. A label retired without a merge has none."""
        live = {label.pk: label.code for label in self.labels}
        return live | {pk: live[heir] for pk, heir in heirs(self.all_labels).items() if heir in live}

    @property
    def scheme(self) -> Scheme:
        return Scheme(tuple(label.code for label in self.labels), self.multi, self.unit)  # type: ignore[arg-type]

    @property
    def hunted(self) -> int | None:
        """The column of the label that the queue hunts for. A hunt follows a merge, and ends with its label."""
        code = self.codes.get(self.hunt_id or 0)
        return self.scheme.labels.index(code) if code else None

    @property
    def hiding(self) -> float:
        """The share of units that are unaided now. A model that has only begun to learn is not worth the trial."""
        return self.unaided_share if self.version and self.version.snapshot["train"] >= HIDE_AFTER else 0

    @property
    def template_source(self) -> str:
        actions = self.preset == "actions" or set(self.scheme.labels) == {label.code for label in ACTIONS}
        if self.templates is None and actions:
            return builtin_source()
        return self.templates or ""

    def coded(self, label_ids: list[int]) -> list[str]:
        return sorted({self.codes[pk] for pk in label_ids if pk in self.codes})

    def lock(self) -> None:
        """Until the transaction ends, so that managers take turns. Labelling goes on."""
        Project.objects.select_for_update(no_key=True).values_list("pk").get(pk=self.pk)

    def mark_changed(self) -> None:
        """Tell workers that what they remember of the corpus is out of date."""
        Project.objects.filter(pk=self.pk).update(revision=models.F("revision") + 1)


class Label(models.Model):
    project = models.ForeignKey(Project, models.CASCADE)
    code = models.CharField(max_length=100)
    name = models.CharField(max_length=200)
    key = models.CharField(max_length=1, blank=True)  # a digit or Latin letter, standing for the physical key
    colour = models.CharField(max_length=7)
    criteria = models.TextField(blank=True)
    translated = models.BooleanField(default=False)  # name and criteria are a preset's, shown in either language
    position = models.IntegerField(default=0)
    retired = models.BooleanField(default=False)
    merged_into = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["position", "pk"]
        constraints = [models.UniqueConstraint(fields=["project", "code"], name="label_code")]

    def __str__(self) -> str:
        return self.code

    @property
    def title(self) -> str:
        return gettext(self.name) if self.translated else self.name

    @property
    def guidance(self) -> str:
        return gettext(self.criteria) if self.translated and self.criteria else self.criteria


def heirs(labels: Iterable[Label]) -> dict[int, int | None]:
    """For each retired label, the live one at the end of its chain of merges, if there is one."""
    merged = {label.pk: label.merged_into_id for label in labels if label.retired}
    found = dict(merged)
    for pk, heir in merged.items():
        while heir is not None and heir in merged:
            found[pk] = heir = merged[heir]
    return found


@prepared
def _labels_of(project: int) -> models.QuerySet[Label]:
    return Label.objects.filter(project=project)


class Member(models.Model):
    project = models.ForeignKey(Project, models.CASCADE)
    user = models.ForeignKey(User, models.CASCADE)
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "project"], name="one_role")]

    def __str__(self) -> str:
        return f"{self.user}: {self.role}"

    def may(self, role: str) -> bool:
        return Role.values.index(self.role) >= Role.values.index(role)

    @property
    def researches(self) -> bool:
        return self.may(Role.RESEARCHER)

    @property
    def manages(self) -> bool:
        return self.may(Role.MANAGER)


class ApiToken(models.Model):
    """Only a digest is kept: the token is shown once."""

    user = models.ForeignKey(User, models.CASCADE)
    digest = models.CharField(max_length=64, unique=True)
    prefix = models.CharField(max_length=8)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.prefix}…"
