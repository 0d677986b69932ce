//! What the queries of Django, SQLAlchemy, peewee and MongoEngine give.

use crate::ir::{Gives, Mapper};

#[rustfmt::skip]
pub(super) static MAPPER: Mapper = Mapper {
    managers: &["objects", "_default_manager", "_base_manager", "query"],
    manager_bases: &["Manager", "QuerySet"],
    methods: &[
        (&[
            "all", "filter", "exclude", "order_by", "distinct", "reverse", "annotate", "alias", "select_related",
            "prefetch_related", "select_for_update", "only", "defer", "using", "extra", "raw", "none", "union", "iterator",
            "get_queryset", "filter_queryset", "bulk_create", "query", "filter_by", "where", "join", "outerjoin", "options",
            "limit", "offset", "group_by", "unique", "select", "scalars", "execute", "exec",
        ], Gives::Query),
        (&[
            "get", "first", "last", "latest", "earliest", "create", "aget", "afirst", "alast", "acreate", "get_object", "one",
            "one_or_none", "scalar", "scalar_one", "scalar_one_or_none", "get_or_404", "first_or_404", "one_or_404", "get_by_id",
            "get_or_none",
        ], Gives::Record),
        (&["as_manager", "from_queryset"], Gives::Manager),
    ],
    model_takers: &["query", "get", "get_or_404", "scalars", "scalar", "execute", "exec", "filter_queryset", "from_queryset"],
    view_methods: &["get_object", "get_queryset"],
    view_fields: &["model", "queryset"],
};
