//! Joins the store, the runners and the comparator into verdicts.
