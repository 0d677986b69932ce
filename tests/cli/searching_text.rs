//! `search` in strings, docstrings and comments.

use crate::support::{Project, each};

#[test]
fn strings_and_docs_come_after_names() {
    let project = Project::new(
        r#"
# --- shop.py
def reserve(stock, low):
    """Holds an item.

    Warns of low stock.
    """

def check():
    raise ValueError("Low stock: order more")

def only_code(low, stock):
    return low + stock

def is_low_stock(): pass
// --- shop.go
package shop

// Refill runs when the stock
// is low. Its stock is then no longer low.
func Refill() {}
"#,
    );
    let hits = &project.json("search low stock")["hits"];
    assert_eq!(each(hits, "/symbolId"), ["shop.py#is_low_stock", "shop.py#check", "shop.py#reserve", "shop.go#Refill"]);
    assert_eq!(each(hits, "/match"), ["words", "string", "doc", "doc"]);
    assert_eq!((&hits[2]["line"], &hits[2]["excerpt"]), (&4.into(), &"Warns of low stock.".into()));
    assert_eq!(each(&project.json("search low stock --kind function")["hits"], "/match"), ["words"]);
}

#[test]
fn the_text_between_tags_is_found() {
    let project = Project::new(
        "// --- Cart.vue
<script setup>
const count = 1
</script>
<template><p>{{ count }} items: your basket is empty</p></template>
// --- cart.jsx
export function Cart({ name }) {
  return <p>Your basket is empty, {name}</p>;
}
export function compare(size, basket, empty) { return size > basket && empty < size; }",
    );
    let hits = &project.json("search basket empty")["hits"];
    assert_eq!(each(hits, "/symbolId"), ["Cart.vue#<module>", "cart.jsx#Cart"]);
}
