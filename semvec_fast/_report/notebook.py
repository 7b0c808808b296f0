"""How a topic model looks in a notebook: a table with no script, which any viewer can show."""

from html import escape

import numpy as np

from semvec_fast._report.summary import given_names
from semvec_fast.topics.base import TopicModel

MAX_ROWS = 30
_LEFT = 'style="text-align:left"'


def topics_html(model: TopicModel) -> str:
    """The most prevalent topics, with their top words."""
    if not model.__sklearn_is_fitted__():
        return f"<pre>{escape(repr(model))}</pre>"
    prevalence, words, names = model.topic_prevalence_, model.top_words(10), given_names(model)
    rows = []
    for topic in np.argsort(-prevalence, kind="stable")[:MAX_ROWS]:
        width = 90 * prevalence[topic] / prevalence.max()
        rows.append(
            f"<tr><th {_LEFT}>{topic} {escape(names[topic] or '')}</th>"
            f'<td style="text-align:right">{prevalence[topic]:.1%}</td>'
            f'<td><div style="width:{width:.0f}px;height:9px;border-radius:3px;background:#3b76c4">'
            f"</div></td><td {_LEFT}>{escape(', '.join(words[topic]))}</td></tr>"
        )
    caption = f"{type(model).__name__}: {len(prevalence):,} topics over {len(model.words_):,} words"
    if len(prevalence) > MAX_ROWS:
        caption += f"; the {MAX_ROWS} most prevalent"
    return (
        f"<table><caption {_LEFT}>{caption}</caption><thead><tr><th {_LEFT}>topic</th>"
        f'<th colspan="2" {_LEFT}>prevalence</th><th {_LEFT}>top words</th></tr></thead>'
        f"<tbody>{''.join(rows)}</tbody></table>"
    )
