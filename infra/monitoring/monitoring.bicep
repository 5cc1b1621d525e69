metadata description = 'What the portal shows of Millwright: a workbook, and alerts.'

param name string
param location string
param tags object
param workspaceId string
param serviceBusId string

@description('Where alerts are mailed. If it is empty, they show in the portal only.')
param alertEmail string

module workbook 'workbook.bicep' = {
  name: '${name}-workbook'
  params: { name: name, location: location, tags: tags, workspaceId: workspaceId, serviceBusId: serviceBusId }
}

module alerts 'alerts.bicep' = {
  name: '${name}-alerts'
  params: {
    name: name
    location: location
    tags: tags
    workspaceId: workspaceId
    serviceBusId: serviceBusId
    alertEmail: alertEmail
  }
}
