import numpy as np
import pytest

from mlcore.corpus import Dataset, Document, Example, Scheme, parse_all

SUBJECTS = ["Студент", "Редактор", "Переводчик", "Учитель", "Сосед", "Инженер", "Врач"]
DEEDS = ["открыл словарь", "закрыл окно", "переписал письмо", "купил карту", "принёс книгу"]
CLAUSES = {
    "cause": ["потому что шёл дождь", "так как стемнело", "поскольку поезд опоздал"],
    "purpose": ["чтобы проверить слово", "чтобы помочь другу", "чтобы найти дорогу"],
    None: ["а гости пили чай", "и все разошлись", "где стоял стол"],
}


@pytest.fixture(scope="session")
def scheme():
    return Scheme(("cause", "purpose", "unused"), multi=True, unit="clause")


@pytest.fixture(scope="session")
def data(scheme):
    """Twelve documents of ten sentences, each a main clause and one that may give a cause or a purpose."""
    random = np.random.default_rng(0)
    examples, targets, groups = [], [], []
    for group in range(12):
        document = Document("", [])
        for kind in random.choice(np.array(list(CLAUSES)), 10):
            main = f"{random.choice(SUBJECTS)} {random.choice(DEEDS)},"
            for clause, label in ((main, None), (f"{random.choice(CLAUSES[kind])}.", kind)):
                examples.append(Example(document, len(document.units)))
                document.units.append(((len(document.text), len(document.text) + len(clause)),))
                document.text += clause + " "
                targets.append([code == label for code in scheme.labels])
                groups.append(group)
        parse_all([document])
    return Dataset(examples, np.array(targets, float), np.array(groups))
