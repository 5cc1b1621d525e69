@export()
@description('The built-in roles that Millwright uses. Their GUIDs are the same in every cloud.')
var roles = {
  keyVaultSecretsUser: '4633458b-17de-408a-b874-0445c86b69e6'
  managedIdentityOperator: 'f1a07417-d97a-45cb-824c-7a7467783830'
  monitoringMetricsPublisher: '3913510d-42f4-4e42-8a64-420c390055eb'
  serviceBusDataOwner: '090c5cfd-751d-490a-894a-3ce6f1109419'
  serviceBusDataReceiver: '4f6d3b9b-027b-4f4c-9142-0e5a2a2247e0'
  serviceBusDataSender: '69a216fc-b8fb-44d8-bc22-1f3c2cd27a39'
  storageBlobDataContributor: 'ba92f5b4-2d11-453d-a403-e96b0029c9fe'
  storageBlobDataOwner: 'b7e6dc6d-f1e8-4753-8033-0f276bb0955b'
  storageQueueDataContributor: '974c5e8b-45b9-4653-ba55-5f855dd0fb88'
  storageTableDataContributor: '0a9a7e1f-b9d0-4cc4-a60d-0319b160aaa3'
}

@export()
func roleId(role string) string => subscriptionResourceId('Microsoft.Authorization/roleDefinitions', role)

@export()
@description('The properties of a role assignment. Naming the type spares Azure a look-up that fails for a new identity.')
func grant(principalId string, role string) object => {
  principalId: principalId
  principalType: 'ServicePrincipal'
  roleDefinitionId: roleId(role)
}

@export()
@minLength(36)
@maxLength(36)
type uuid = string
