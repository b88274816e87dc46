package manifests

import (
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// confine turns cluster roles and their bindings into ones for whichever namespace they are applied to.
func confine(clusterWide Objects) (Objects, error) {
	var confined Objects
	for _, object := range clusterWide {
		var typed runtime.Object
		var err error
		switch object.GetKind() {
		case "ClusterRole":
			typed, err = confineRole(object)
		case "ClusterRoleBinding":
			typed, err = confineBinding(object)
		default:
			err = fmt.Errorf("%s %q has no counterpart in a namespace", object.GetKind(), object.GetName())
		}
		if err != nil {
			return nil, err
		}
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
		if err != nil {
			return nil, err
		}
		confined = append(confined, &unstructured.Unstructured{Object: fields})
	}
	return confined, nil
}

func confineRole(object *unstructured.Unstructured) (*rbacv1.Role, error) {
	role := &rbacv1.Role{}
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, role)
	role.Kind = "Role"
	role.Rules = slices.DeleteFunc(role.Rules, func(rule rbacv1.PolicyRule) bool {
		return slices.Contains(rule.Resources, "nodes")
	})
	return role, err
}

func confineBinding(object *unstructured.Unstructured) (*rbacv1.RoleBinding, error) {
	binding := &rbacv1.RoleBinding{}
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, binding)
	binding.Kind, binding.RoleRef.Kind = "RoleBinding", "Role"
	for i := range binding.Subjects {
		binding.Subjects[i].Namespace = ""
	}
	return binding, err
}
