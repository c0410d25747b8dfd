import csv
import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.models import Document
from tests.search.conftest import API, PAGE, found, hits


def test_case_yo_stress_and_hyphenation_do_not_matter(add, annotator):
    spellings = ["Зелёный", "ЗЕЛЕНЫЙ", "зеле\u0308ныи\u0306", "зеле\u0301ный", "зе\xadлёный", "зе-\r\nлёный"]
    add(*(f"😀 Вчера\xa0он был {word} совсем." for word in spellings), "Вечнозелёный лес.")
    for query in ("зеленый", "ЗЕЛЁНЫЙ", "зеле\u0301ный"):
        lines = found(annotator, query)["results"]
        texts = dict(Document.objects.values_list("pk", "text"))
        assert [texts[line["document"]["id"]][line["start"] : line["end"]] for line in lines] == spellings
    assert (lines[0]["left"], lines[0]["right"]) == ("😀 Вчера он был ", " совсем.")
    assert found(annotator, "вчера")["count"] == 6


def test_a_lemma_finds_all_its_forms_and_a_form_all_its_lemmas(add, annotator):
    add("Люди шли домой.|Человек идёт.|Они стали варить сталь.|Он станет мастером.")
    assert hits(annotator, "человек") == ["Человек"]
    assert hits(annotator, "человек идти", by="lemma") == ["Люди шли", "Человек идёт"]
    assert hits(annotator, "людьми", by="lemma") == ["Люди", "Человек"]
    assert hits(annotator, "сталь", by="lemma") == ["стали", "сталь"]
    assert hits(annotator, "стали", by="lemma") == ["стали", "сталь", "станет"]
    assert hits(annotator, "челов*", by="lemma") == ["Люди", "Человек"]


def test_stars_alternatives_and_gaps(add, annotator):
    add("По нашему общему мнению,|точность какого-то прибора снизилась.|По словам Л. В. Щербы, это так. Что же?")
    assert hits(annotator, "точ*") == hits(annotator, "*ость") == hits(annotator, "т*ть") == ["точность"]
    assert hits(annotator, "*-то") == ["какого-то"]
    assert hits(annotator, "то") == hits(annotator, "по ..1 мнению") == []
    assert hits(annotator, "по ..2 мнению|словам") == ["По нашему общему мнению", "По словам"]
    assert hits(annotator, "по * общему") == ["По нашему общему"]
    assert hits(annotator, "мнению точность") == ["мнению, точность"]
    assert hits(annotator, "л в щербы") == ["Л. В. Щербы"]
    assert (hits(annotator, "так что"), hits(annotator, "так. что")) == ([], ["так. Что"])


def test_phrases_agree_with_a_regular_expression(add, annotator):
    texts = ["а б а а в б а в в а б б", "б а в а б", "в в а"]
    add(*texts)

    @settings(max_examples=40)
    @given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from("абв")), min_size=1, max_size=4))
    def check(terms):
        query = terms[0][1] + "".join(f" ..{gap} {word}" for gap, word in terms[1:])
        pattern = terms[0][1] + "".join(f"(?: .){{0,{gap}}}? {word}" for gap, word in terms[1:])
        expected = [match.span(1) for text in texts for match in re.finditer(f"(?=({pattern}))", text)]
        assert [(line["start"], line["end"]) for line in found(annotator, query)["results"]] == expected

    check()


def test_counts_pages_and_orders(add, annotator):
    add("Яркий свет горит,|а тусклый свет меркнет и светит.", "Свет.", "Белого света боится.")
    result = found(annotator, "свет*")
    assert [result[name] for name in ("count", "units", "documents")] == [5, 4, 3]
    assert result["forms"][0] == {"form": "свет", "count": 3}
    assert result["corpus"] == {"documents": 3, "indexed": 3, "words": 13}
    assert hits(annotator, "свет*", size=2, page=2) == ["светит", "Свет"]
    assert hits(annotator, "свет*", order="left") == ["света", "светит", "свет", "свет", "Свет"]
    assert hits(annotator, "свет*", order="right") == ["света", "свет", "свет", "светит", "Свет"]
    assert hits(annotator, "свет*", order="hit")[3:] == ["света", "светит"]
    shuffled = [hit for page in (1, 2, 3) for hit in hits(annotator, "свет*", order="random", size=2, page=page)]
    assert sorted(shuffled) == sorted(hits(annotator, "свет*")) != shuffled


@pytest.mark.parametrize(
    "query", ["q=*", "q=%3F!", "q=а ..99 б", "q=а*б*в", "label=x", "page=0", "document=1e99", "least=x"]
)
def test_a_wrong_query_is_explained(add, annotator, query):
    add("Слово.")
    assert annotator.get(f"{API}search/?{query}").status_code == 400
    assert 'role="alert"' in annotator.get(f"{PAGE}?{query}").text


def test_texts_stay_text_on_the_page_and_in_a_spreadsheet(add, researcher, annotator):
    add("=СУММ(1;2) <b>слово</b>, @всё")
    page = researcher.get(PAGE, {"q": "слово", "page": 9}).text
    assert "<mark>слово</mark>" in page
    assert "<b>слово" not in page
    reply = researcher.get(API + "search/csv/", {"q": "слово", "delimiter": "semicolon"})
    [row] = csv.DictReader(io.StringIO(reply.getvalue().decode("utf-8-sig")), delimiter=";")
    assert (row["left"], row["hit"], row["document"][:6]) == ("'=СУММ(1;2) <b>", "слово", "'=СУММ")
    assert annotator.get(API + "search/csv/").status_code == 403
