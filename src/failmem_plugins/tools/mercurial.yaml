# Mercurial and Jujutsu.
options: [hg|jj -m|--message|-r]
folders: [hg --cwd, hg|jj -R]
looks: [hg|jj status|st|root, hg summary|identify|id]
shows: [hg|jj log|diff|show, hg annotate|cat, jj op log]
changes: [hg|jj]
destroys: [hg update|up|checkout -C, hg strip, jj abandon|restore]
guarded:
  hg commit|ci: ^committed changeset|^nothing changed
