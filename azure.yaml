name: millwright
requiredVersions:
  # Before this, `azd down` also deleted each existing resource group in which the template assigned a role.
  azd: ">= 1.24.1"
services:
  app:
    project: .
    host: function
    language: js
    dist: dist/azure/app
    # The bundle is complete. By default azd would have Azure run npm on it.
    remoteBuild: false
    hooks:
      prepackage:
        posix: { shell: sh, run: npm run package }
        windows: { shell: pwsh, run: npm run package }
