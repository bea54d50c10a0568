"""Encoders on mail that is not English: the AUC of a review's first ranking, from the request.

    uv run python -m benchmarks.languages none Xenova/all-MiniLM-L6-v2 NAME-OR-FOLDER

The emails are invented and few, so this shows whether an encoder reads a language, and no more.
"""

# ruff: noqa: RUF001

import sys
from statistics import fmean

import numpy as np

from reports.metrics import auc
from review.ranking.loop import UNREAD, Loop
from sources.record import Email
from training.meaning.finding import NONE, find_encoder

REQUESTS = (
    "All documents concerning agreements with competitors on prices.",
    "All documents concerning the hiring of staff.",
    "All documents concerning breakdowns of equipment.",
)
# For each language, three emails for each request in turn.
MAIL = {
    "German": (
        "Die Konkurrenz zieht mit, wenn wir im Mai um fünf Prozent teurer werden.",
        "Beim Essen haben sich alle Anbieter geeinigt, keine Rabatte mehr zu geben.",
        "Bitte unterbiete den Mitbewerber nicht, wir haben ihm das zugesagt.",
        "Die Bewerberin kommt am Dienstag zum zweiten Vorstellungsgespräch.",
        "Anbei der Lebenslauf eines Kandidaten für die offene Stelle.",
        "Er hat den Arbeitsvertrag unterschrieben und fängt im Juni an.",
        "Die Pumpe im Werk Nord ist heute Nacht wieder ausgefallen.",
        "Das Lager der Turbine ist gebrochen, die Reparatur dauert zwei Wochen.",
        "Nach dem Kurzschluss steht das Förderband still.",
    ),
    "Spanish": (
        "Los otros fabricantes subirán sus tarifas el mismo día que nosotros.",
        "Quedamos con la empresa rival en no vender por debajo de cien euros.",
        "Según lo pactado, ellos ofertarán más caro en esta licitación.",
        "Hemos entrevistado a tres personas para el puesto de contable.",
        "Le enviaremos la oferta de empleo cuando lleguen sus referencias.",
        "Hay que publicar la vacante antes del viernes.",
        "El compresor se averió y tuvimos que parar la planta.",
        "La caldera tiene una fuga y el técnico no llega hasta mañana.",
        "El motor se sobrecalentó y ya no arranca.",
    ),
    "Russian": (
        "Мы договорились с другими поставщиками не снижать цены до осени.",
        "Соперники обещали поднять тарифы одновременно с нами.",
        "На встрече производители решили отменить скидки для всех покупателей.",
        "Собеседование с новым инженером назначено на четверг.",
        "Прошу посмотреть резюме кандидата на должность юриста.",
        "Она приняла наше предложение и выходит на работу в марте.",
        "Ночью сломался насос, и цех остановлен.",
        "Генератор снова вышел из строя, нужны запчасти.",
        "После аварии трансформатор отправили в ремонт.",
    ),
    "Chinese": (
        "我们和同行说好了下个月一起涨价。",
        "几家厂商已经商定了最低售价。",
        "对手答应这次投标不压价。",
        "明天上午安排两位应聘者来面试。",
        "请看一下这份求职简历。",
        "新员工下周一入职。",
        "三号机组昨晚发生故障停机了。",
        "水泵坏了正在等待维修。",
        "电机烧毁导致生产线停产。",
    ),
}


def main() -> None:
    texts = [text for each in MAIL.values() for text in each]
    emails = [Email(str(number), text) for number, text in enumerate(texts)]
    subjects, unread = np.arange(9) // 3, np.full(len(emails), UNREAD, np.int8)
    print(f"| Encoder | {' | '.join(MAIL)} |\n|{'---|' * (len(MAIL) + 1)}")
    for choice in sys.argv[1:]:
        encoder, scores = find_encoder(choice, print), []
        if encoder is None and choice != NONE:
            continue  # The reason has been printed, and the figures would be those of words alone.
        for request in REQUESTS:
            loop = Loop(emails, request)
            if encoder:
                loop.use_vectors(encoder.encode(texts), encoder)
            scores.append(loop.turn(unread).ranking.scores.reshape(len(MAIL), -1))
        figures = [
            fmean(auc(subjects == asked, each[language]) for asked, each in enumerate(scores))
            for language in range(len(MAIL))
        ]
        print(f"| {choice} | {' | '.join(f'{figure:.2f}' for figure in figures)} |")


if __name__ == "__main__":
    main()
