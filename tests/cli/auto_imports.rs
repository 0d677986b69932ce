//! Vue components that are used with no import.

use crate::support::{Project, each};

#[test]
fn an_element_uses_the_component_of_its_name_in_its_own_package() {
    let project = Project::new(
        r#"
// --- web/package.json
{}
// --- web/components/recipe/RecipeCard.vue
<template><p/></template>
// --- web/components/base/Button.vue
<template><p/></template>
// --- web/components/global/Banner.vue
<template><p/></template>
// --- web/pages/pascal.vue
<template><RecipeCard/><LazyBaseButton/></template>
// --- web/pages/kebab.vue
<template><recipe-card></recipe-card><button/><Banner/><!-- <BaseButton/> --></template>
// --- web/pages/imported.vue
<template><recipe-card/></template>
<script setup>import RecipeCard from "cards"</script>
// --- admin/package.json
{}
// --- admin/pages/other.vue
<template><RecipeCard/></template>
"#,
    );
    let users = |file| each(&project.json(&format!("find callers {file}"))["results"], "/fileRelPath").join(" ");
    assert_eq!(users("RecipeCard.vue"), "web/pages/kebab.vue web/pages/pascal.vue");
    assert_eq!(users("Button.vue"), "web/pages/pascal.vue");
    assert_eq!(users("Banner.vue"), "web/pages/kebab.vue");
}
