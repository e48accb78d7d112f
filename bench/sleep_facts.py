"""Key facts of the real vaults' long notes, model-labelled before the summariser was written.

A fact is a few word beginnings. A text keeps it if one of its lines has them all.
"""

_LABELS = """
improved-static-site-generation: two-layer publishing, astro starlight default, typescript layer, \
    markdown json, foam-vscode/src/publish, foam-publish extract, markdoc not, framework-agnostic
static-site-publishing-research: april 17 2026, astro foundation, starlight shell, markdoc optional, \
    quartz reference, docusaurus not, layer typescript, obsidian benchmark
foam-queries: foam-query block preview, .foam/queries yaml, omit filter all, foam-query-js trusted, \
    jexl sandbox, format table count, case-sensitive, $current
graph-view: graph network notes, show graph command, nodes edges, navigatetopreview, groups panel, \
    foam.graph.views, default automatically, deprecated
templates: templates customize content, markdown templates .md, javascript templates .js, .foam/templates director, \
    trusted workspaces, never mcp, 10-second timeout, foam_date_ prefer, filepath
get-started-with-vscode: foam builds visual studio, alt+d daily, cmd+shift+p command, orphaned links, \
    f2 rename, ctrl+shift+f, ctrl+shift+v preview
navigation: wikilinks connect, placeholder create, show graph, backlinks reference, f2 rename, \
    automatically updates links, cannot rename folders
note-taking-in-foam: notes markdown, one concept, titles content, placeholder missing, embeds, nested tags
index: personal knowledge management, wikilinks bracket, backlinks connections, free open source, \
    standard markdown, cli terminal
publish-to-gitlab-pages: gitlab private, .gatsby-config.js, gatsby develop, .gitlab-ci.yml, push main branch, \
    _config.yaml root, gemfile root
publish-to-vercel: deploy template vercel, jekyll workspace, _config.yml root, gemfile root, katex latex, \
    import repository, each push, vercel.app
capture-notes-with-drafts-pro: ios imported, drafts pro edit actions, step script, token repo scope, \
    github username, exclude inbox
generate-material-for-mkdocs-site: mkdocs publish foam, python installed, pip install mkdocs-material, \
    mkdocs-roamlinks-plugin, mkdocs.yml root, mkdocs serve, mkdocs build, site_name site_url
recipes: recipe guide tip, contribution guide, web-clipper, migrating-from-obsidian, gitdoc, publish-to-github-pages
write-your-notes-in-github-gist: sync without commit, gistpad extension without clone, gistpad sign in, \
    open repository, foam-style wiki, repositories view, calendar icon
telemetry: anonymous usage, never content, telemetry.telemetrylevel off, foam_telemetry=0, default enabled, \
    .config/foam/config.json, azure insights, arguments never
Buy wisely: prioritize cost per use, divide price uses, durable cost less, darn tough, fewer better, \
    splurge use most, second-hand, cost per smile
Brown butter nectarine tart: 11 inch pan, 170g flour, 113g butter, 4 nectarines, 425f, blind bake 12, 350f, \
    30 minutes, 90g sugar
"""

KEY_FACTS = {
    name: [fact.split() for fact in facts.split(",")]
    for name, _, facts in (line.partition(": ") for line in _LABELS.strip().splitlines())
}
