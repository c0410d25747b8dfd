from django.db import migrations


def first_projects_become_origins(apps, schema_editor):
    Account, Member = apps.get_model("annotator", "Account"), apps.get_model("annotator", "Member")
    first = dict(Member.objects.order_by("-pk").values_list("user", "project"))
    Account.objects.bulk_create(Account(user_id=user, origin_id=project) for user, project in first.items())


class Migration(migrations.Migration):
    dependencies = [
        ("annotator", "0007_deletions"),
    ]

    operations = [migrations.RunPython(first_projects_become_origins, migrations.RunPython.noop)]
