"""Duplicates may differ in stress marks, soft hyphens and composition, so texts with those get a new fingerprint."""

import unicodedata
from typing import Any

from django.db import migrations

from mlcore.evaluation.splits import stable_hash


def renew_fingerprints(apps: Any, editor: Any) -> None:
    documents, renewed = apps.get_model("annotator", "Document").objects, {}
    for pk, text in documents.values_list("pk", "text").iterator(200):
        if (plain := unicodedata.normalize("NFC", text).replace("\u0301", "").replace("\xad", "")) != text:
            renewed[pk] = stable_hash("".join(plain.casefold().replace("ё", "е").split()))
    for pk, fingerprint in renewed.items():
        documents.filter(pk=pk).update(fingerprint=fingerprint)


class Migration(migrations.Migration):
    dependencies = [("annotator", "0010_test_units")]
    operations = [migrations.RunPython(renew_fingerprints, migrations.RunPython.noop)]
