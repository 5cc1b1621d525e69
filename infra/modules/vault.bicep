metadata description = 'The key that encrypts secrets. If it is lost or replaced, no stored secret can be read again.'

import { grant, roles } from '../roles.bicep'

param name string
param location string
param tags object
param principalId string

@description('A key of the wrong length must be refused here, since no later deployment corrects it.')
@secure()
@minLength(44)
@maxLength(44)
param secretKey string

resource vault 'Microsoft.KeyVault/vaults@2023-07-01' = {
  name: name
  location: location
  tags: tags
  properties: {
    tenantId: subscription().tenantId
    sku: { family: 'A', name: 'standard' }
    enableRbacAuthorization: true
    enableSoftDelete: true
    softDeleteRetentionInDays: 90
    enablePurgeProtection: true
  }
}

// Every deployment brings a new random value. Only the first may be written.
@onlyIfNotExists()
resource key 'Microsoft.KeyVault/vaults/secrets@2023-07-01' = {
  parent: vault
  name: 'secret-key'
  properties: { value: secretKey }
}

resource reader 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  scope: key
  name: guid(key.id, principalId, roles.keyVaultSecretsUser)
  properties: grant(principalId, roles.keyVaultSecretsUser)
}

output name string = vault.name
output keyUri string = '${vault.properties.vaultUri}secrets/${key.name}'
